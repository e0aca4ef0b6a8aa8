/* Threads that no OpenMP runtime knows of. */
#include "work.h"

#include <dirent.h>
#include <fstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static void throwing_workers()
{
    std::vector<std::thread> threads;
    threads.reserve(3);
    for (int i = 0; i < 3; i++) {
        threads.emplace_back([] {
            int thrown = 0;
            for (const double end = cpu_seconds() + 0.1; cpu_seconds() < end || thrown == 0;) {
                try {
                    std::vector<char> bytes(100000);
                    sweep(bytes.data(), bytes.size(), 0.0001);
                    throw std::runtime_error("expected");
                } catch (const std::runtime_error &) {
                    thrown++;
                }
            }
        });
    }
    for (std::thread &thread : threads)
        thread.join();
}

/** Prints the kibibytes that are resident, the mappings, the timers, and the descriptors of all threads. */
static void print_resources()
{
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    long size = 0, resident = 0, descriptors = 0;
    std::ifstream("/proc/self/statm") >> size >> resident;
    const auto lines = [](const char *path) {
        std::ifstream file(path);
        long count = 0;
        for (std::string line; std::getline(file, line);)
            count++;
        return count;
    };
    DIR *tasks = opendir("/proc/self/task");
    for (const dirent *task; tasks && (task = readdir(tasks));) {
        DIR *list = opendir((std::string("/proc/self/task/") + task->d_name + "/fd").c_str());
        while (list && readdir(list))
            descriptors++;
        if (list)
            closedir(list);
    }
    CHECK(tasks && closedir(tasks) == 0);
    printf("%ld %ld %ld %ld\n", resident * 4, lines("/proc/self/maps"), lines("/proc/self/timers"),
           descriptors);
}

static void short_lives()
{
    for (int count = 1; count <= 10000; count++) {
        std::thread([] { std::vector<char> bytes(5000); }).join();
        if (count == 2000 || count == 10000)
            print_resources();
    }
}

static void crowd()
{
    static pthread_barrier_t all_alive;
    constexpr int count = 14;
    pthread_barrier_init(&all_alive, nullptr, count);
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; i++) {
        threads.emplace_back([] {
            pthread_barrier_wait(&all_alive);
            compute(0.15);
        });
    }
    for (std::thread &thread : threads)
        thread.join();
}

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(throwing_workers), CASE(short_lives), CASE(crowd), {}};
    return run_case(cases, argc, argv);
}
