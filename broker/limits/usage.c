#include "broker/limits/usage.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <time.h>

enum { KIBIBYTE = 1024, NANOSECONDS_A_MICROSECOND = 1000, TABLE_SIZE = 16384 };

guint64 usage_figure(const char *table, const char *label) {
    for (const char *found = strstr(table, label); found; found = strstr(found + 1, label))
        if (found == table || found[-1] == '\n')
            return strtoull(found + strlen(label), NULL, 10);
    return 0;
}

/* The nanoseconds for which a process's threads have run, or -1 if it is gone. */
static gint64 read_cpu_time(pid_t pid) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return -1;
    return used.tv_sec * G_TIME_SPAN_SECOND * NANOSECONDS_A_MICROSECOND + used.tv_nsec;
}

static guint64 read_resident_memory(pid_t tid) {
    char status[TABLE_SIZE];
    if (process_read_file(tid, "status", status, sizeof status) < 0)
        return 0;

    guint64 resident = usage_figure(status, "RssAnon:") + usage_figure(status, "RssShmem:");
    return (resident + usage_figure(status, "VmSwap:")) * KIBIBYTE;
}

/* A first thread that has ended shows no memory, though the others still hold it. */
static pid_t find_live_thread(const Member *member) {
    ProcessStatus status;
    if (member->times.threads < 2 || process_status(member->pid, &status) < 0 || status.state != 'Z')
        return member->pid;

    g_autofree char *path = g_strdup_printf("/proc/%d/task", member->pid);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    if (!threads)
        return member->pid;

    for (const char *name = g_dir_read_name(threads); name; name = g_dir_read_name(threads)) {
        pid_t tid = (pid_t)strtol(name, NULL, 10);
        if (tid != member->pid)
            return tid;
    }
    return member->pid;
}

/* A process that has not run since it was last measured is as it was, and most have not. False if it is gone. */
static bool measure_member(Member *member) {
    gint64 cpu_time = read_cpu_time(member->pid);
    if (cpu_time < 0)
        return false;
    if (cpu_time == member->measured_at && cpu_time > 0)
        return true;

    ProcessTimes times;
    if (process_times(member->pid, &times) < 0 || times.started != member->times.started)
        return false;

    member->times = times;
    member->measured_at = cpu_time;
    member->memory = read_resident_memory(member->pid);
    if (member->memory == 0)
        member->memory = read_resident_memory(find_live_thread(member));
    return true;
}

RunUsage usage_measure(pid_t broker, const GPtrArray *members) {
    RunUsage usage = {0};

    /* The broker waits for the run's orphans. */
    ProcessTimes brokers;
    if (process_times(broker, &brokers) == 0)
        usage.cpu = brokers.of_children;

    for (guint i = 0; i < members->len; i++) {
        Member *member = members->pdata[i];
        if (!measure_member(member)) {
            member->measured_at = 0;
            member->memory = 0;
            member->times.threads = 0;
            continue;
        }

        usage.cpu += member->measured_at / NANOSECONDS_A_MICROSECOND + member->times.of_children;
        if (member->is_ended)
            continue;

        usage.memory += member->memory;
        usage.processes++;
        usage.threads += member->times.threads;
    }
    return usage;
}

/* Between a vfork and its exec, a child shows all of its parent's memory as its own. */
static bool borrows_parents_memory(const Member *member) {
    return syscall(SYS_kcmp, member->pid, member->parent, KCMP_VM, 0, 0) == 0;
}

static guint64 read_exact_memory(const Member *member) {
    if (member->is_ended || member->memory == 0)
        return 0;

    pid_t tid = find_live_thread(member);
    if (tid == member->pid && borrows_parents_memory(member))
        return 0;

    /* The kernel refuses this file where the program may be executed but not read. */
    char totals[TABLE_SIZE];
    int result = process_read_file(tid, "smaps_rollup", totals, sizeof totals);
    if (result < 0)
        return read_resident_memory(tid);

    guint64 resident = usage_figure(totals, "Pss_Anon:") + usage_figure(totals, "Pss_Shmem:");
    return (resident + usage_figure(totals, "SwapPss:")) * KIBIBYTE;
}

guint64 usage_measure_exactly(const GPtrArray *members) {
    guint64 sum = 0;
    for (guint i = 0; i < members->len; i++) {
        Member *member = members->pdata[i];
        member->exact_memory = read_exact_memory(member);
        sum += member->exact_memory;
    }
    return sum;
}

RunUsage usage_of_computer(void) {
    RunUsage usage = {0};
    struct sysinfo info;
    if (sysinfo(&info) == 0)
        usage.threads = info.procs;

    char table[TABLE_SIZE];
    AUTO_FD int fd = open("/proc/meminfo", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, table, sizeof table - 1);
    if (length < 0)
        return usage;

    table[length] = '\0';
    usage.memory = (usage_figure(table, "AnonPages:") + usage_figure(table, "Shmem:")) * KIBIBYTE;
    return usage;
}
