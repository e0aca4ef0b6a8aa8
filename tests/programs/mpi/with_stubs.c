/* A program that is linked to stubs.c. */
void use_stubs(void);

int main(void)
{
    use_stubs();
    return 0;
}
