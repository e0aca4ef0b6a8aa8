/** Iteration over the arguments in a row of calls.def. */
#ifndef NT_PMPI_EACH_H
#define NT_PMPI_EACH_H

#define NT_ARITY(...) NT_FOURTEENTH(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)

/** Gives `f(n, first), f(n - 1, second), ..., f(1, last)`. */
#define NT_EACH(f, ...) NT_EACH_OF(NT_ARITY(__VA_ARGS__))(f, __VA_ARGS__)

#define NT_FOURTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...) n
#define NT_EACH_OF(arity) NT_EACH_PASTE(arity)
#define NT_EACH_PASTE(arity) NT_EACH_##arity
#define NT_EACH_1(f, x) f(1, x)
#define NT_EACH_2(f, x, ...) f(2, x), NT_EACH_1(f, __VA_ARGS__)
#define NT_EACH_3(f, x, ...) f(3, x), NT_EACH_2(f, __VA_ARGS__)
#define NT_EACH_4(f, x, ...) f(4, x), NT_EACH_3(f, __VA_ARGS__)
#define NT_EACH_5(f, x, ...) f(5, x), NT_EACH_4(f, __VA_ARGS__)
#define NT_EACH_6(f, x, ...) f(6, x), NT_EACH_5(f, __VA_ARGS__)
#define NT_EACH_7(f, x, ...) f(7, x), NT_EACH_6(f, __VA_ARGS__)
#define NT_EACH_8(f, x, ...) f(8, x), NT_EACH_7(f, __VA_ARGS__)
#define NT_EACH_9(f, x, ...) f(9, x), NT_EACH_8(f, __VA_ARGS__)
#define NT_EACH_10(f, x, ...) f(10, x), NT_EACH_9(f, __VA_ARGS__)
#define NT_EACH_11(f, x, ...) f(11, x), NT_EACH_10(f, __VA_ARGS__)
#define NT_EACH_12(f, x, ...) f(12, x), NT_EACH_11(f, __VA_ARGS__)
#define NT_EACH_13(f, x, ...) f(13, x), NT_EACH_12(f, __VA_ARGS__)

#endif
