#include "broker/exec/program.h"

#include "base/places.h"
#include "broker/launcher/plan.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

enum { HEADER_SIZE = 256, MAX_MEMFD_NAME = 200, COPY_STEP = 1 << 30 };

static void inspect_script(char *line, Program *program) {
    *strchrnul(line, '\n') = '\0';
    g_strlcpy(program->interpreter, line + strspn(line, " \t"), sizeof program->interpreter);
    char *end = program->interpreter + strlen(program->interpreter);
    while (end > program->interpreter && strchr(" \t", end[-1]))
        *--end = '\0';
    char *gap = strpbrk(program->interpreter, " \t");
    if (gap) {
        program->argument = gap + strspn(gap, " \t");
        *gap = '\0';
    }
    program->type = program->interpreter[0] ? PROGRAM_SCRIPT : PROGRAM_OTHER;
}

static void inspect_elf(int fd, const Elf64_Ehdr *header, Program *program) {
    program->type = PROGRAM_STATIC;
    for (unsigned i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        if (pread(fd, &segment, sizeof segment, (off_t)(header->e_phoff + i * sizeof segment)) != sizeof segment) {
            program->type = PROGRAM_OTHER;
            return;
        }
        if (segment.p_type != PT_INTERP)
            continue;
        ssize_t length = pread(fd, program->interpreter, MIN(segment.p_filesz, PATH_MAX - 1), (off_t)segment.p_offset);
        program->interpreter[MAX(length, 0)] = '\0';
        program->type = program->interpreter[0] ? PROGRAM_DYNAMIC : PROGRAM_OTHER;
        return;
    }
}

void program_inspect(int fd, Program *program) {
    union {
        char text[HEADER_SIZE];
        Elf64_Ehdr elf;
    } header = {0};
    program->type = PROGRAM_OTHER;
    program->argument = NULL;
    if (pread(fd, &header, sizeof header - 1, 0) < 2)
        return;
    if (g_str_has_prefix(header.text, "#!"))
        inspect_script(header.text + 2, program);
    else if (memcmp(header.elf.e_ident, ELFMAG, SELFMAG) == 0 && header.elf.e_ident[EI_CLASS] == ELFCLASS64 &&
             (header.elf.e_type == ET_EXEC || header.elf.e_type == ET_DYN))
        inspect_elf(fd, &header.elf, program);
}

static int copy_to_memory(int source, const char *name) {
    g_autofree char *label = g_strndup(name, MAX_MEMFD_NAME);
    AUTO_FD int image = memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING | MFD_EXEC);
    if (image < 0 && errno == EINVAL) /* Before Linux 6.3 every memfd is executable. */
        image = memfd_create(label, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    ssize_t copied = image < 0 ? -1 : 1;
    for (off_t offset = 0; copied > 0;)
        copied = sendfile(image, source, &offset, COPY_STEP);
    return copied < 0 ? -errno : fd_steal(&image);
}

static int launcher_image(const char *const *words, const char *name) {
    g_autofree char *path = places_helper("askfirst-launch");
    AUTO_FD int source = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FD int image = source < 0 ? -errno : copy_to_memory(source, name);
    g_autoptr(GMappedFile) mapped = image < 0 ? NULL : g_mapped_file_new_from_fd(source, FALSE, NULL);
    if (!mapped)
        return image < 0 ? image : -ENOMEM;
    const char *start = g_mapped_file_get_contents(mapped);
    const char *found = memmem(start, g_mapped_file_get_length(mapped), PLAN_MAGIC, sizeof PLAN_MAGIC);

    g_autoptr(GString) plan = g_string_new("");
    for (int i = 0; i < PLAN_MAX_WORDS; i++)
        if (words[i])
            g_string_append_len(plan, words[i], (gssize)strlen(words[i]) + 1);
    if (!found || plan->len >= sizeof((Plan *)NULL)->words)
        return -ENOEXEC;
    off_t offset = found - start + (off_t)offsetof(Plan, words);
    return pwrite(image, plan->str, plan->len, offset) < 0 ? -errno : fd_steal(&image);
}

int program_image(int fd, const Program *program, const char *name) {
    const char *script[PLAN_MAX_WORDS] = {program->interpreter, program->argument, name};
    const char *dynamic[PLAN_MAX_WORDS] = {program->interpreter, "--argv0", PLAN_OWN_NAME, name};
    if (program->type == PROGRAM_OTHER)
        return -ENOEXEC;
    AUTO_FD int image = program->type == PROGRAM_STATIC
                            ? copy_to_memory(fd, name)
                            : launcher_image(program->type == PROGRAM_SCRIPT ? script : dynamic, name);
    if (image >= 0 && fcntl(image, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0)
        return -errno;
    return fd_steal(&image);
}
