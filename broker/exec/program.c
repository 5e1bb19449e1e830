#include "broker/exec/program.h"

#include "base/places.h"
#include "broker/launcher/image.h"
#include "broker/launcher/plan.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

enum {
    HEADER_SIZE = 256, /* as much as the kernel looks at */
    COPY_STEP = 1 << 30,
};

#define SHEBANG "#!"
#define BLANKS " \t"

/* Unlike g_strchomp(), this leaves a carriage return, which the kernel takes as part of the name. */
static void trim_trailing_blanks(char *text) {
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
}

/* Splits a script's first line as the kernel does: all that follows the interpreter is one argument. */
static ProgramType inspect_script(char *text, Program *program) {
    char *line = text + strspn(text, BLANKS);
    line[strcspn(line, "\n")] = '\0';
    trim_trailing_blanks(line);
    if (line[0] == '\0')
        return PROGRAM_OTHER;

    g_strlcpy(program->interpreter, line, sizeof program->interpreter);
    char *gap = strpbrk(program->interpreter, BLANKS);
    if (gap) {
        program->argument = gap + strspn(gap, BLANKS);
        *gap = '\0';
    }
    return PROGRAM_SCRIPT;
}

static bool is_elf_program(const Elf64_Ehdr *header) {
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    return header->e_type == ET_EXEC || header->e_type == ET_DYN;
}

/* One for another machine is left to binfmt_misc, whose emulator is a 64-bit program. */
static bool is_native_32_bit_program(const Elf64_Ehdr *header) {
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS32)
        return false;

#if defined(__x86_64__)
    return header->e_machine == EM_386 || header->e_machine == EM_X86_64;
#else
    return header->e_machine == EM_ARM;
#endif
}

static ProgramType read_loader_name(int fd, const Elf64_Phdr *segment, Program *program) {
    size_t size = MIN(segment->p_filesz, sizeof program->interpreter - 1);
    ssize_t length = pread(fd, program->interpreter, size, (off_t)segment->p_offset);
    if (length < 0)
        return PROGRAM_OTHER;

    program->interpreter[length] = '\0';
    return program->interpreter[0] ? PROGRAM_DYNAMIC : PROGRAM_OTHER;
}

static ProgramType inspect_elf(int fd, const Elf64_Ehdr *header, Program *program) {
    for (unsigned i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        off_t offset = (off_t)(header->e_phoff + i * sizeof segment);
        if (pread(fd, &segment, sizeof segment, offset) != sizeof segment)
            return PROGRAM_OTHER;

        if (segment.p_type == PT_INTERP)
            return read_loader_name(fd, &segment, program);
    }
    return PROGRAM_STATIC;
}

void program_inspect(int fd, Program *program) {
    program->type = PROGRAM_OTHER;
    program->interpreter[0] = '\0';
    program->argument = NULL;

    /* The last byte stays zero, to end the text. */
    union {
        char text[HEADER_SIZE];
        Elf64_Ehdr elf;
    } header = {0};
    if (pread(fd, &header, sizeof header - 1, 0) < 0)
        return;

    if (g_str_has_prefix(header.text, SHEBANG))
        program->type = inspect_script(header.text + strlen(SHEBANG), program);
    else if (is_elf_program(&header.elf))
        program->type = inspect_elf(fd, &header.elf, program);
    else if (is_native_32_bit_program(&header.elf))
        program->type = PROGRAM_32_BIT;
}

static int copy_to_memfd(int source, const char *name) {
    AUTO_FD int image = image_create(name);
    if (image < 0)
        return -errno;

    off_t offset = 0;
    for (;;) {
        ssize_t copied = sendfile(image, source, &offset, COPY_STEP);
        if (copied < 0)
            return -errno;
        if (copied == 0)
            return fd_steal(&image);
    }
}

/* Where the plan's words lie in the launcher's file, or a negative errno. */
static off_t find_plan_words(int launcher) {
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(launcher, FALSE, NULL);
    if (!mapped)
        return -ENOMEM;

    const char *start = g_mapped_file_get_contents(mapped);
    const char *plan = memmem(start, g_mapped_file_get_length(mapped), PLAN_MAGIC, sizeof PLAN_MAGIC);
    if (!plan)
        return -ENOEXEC;
    return plan - start + (off_t)offsetof(Plan, words);
}

/* Leaves out the words that are NULL. The launcher's own zeros give the empty word at the end. */
static int write_plan_words(int image, off_t offset, const char *const words[PLAN_MAX_WORDS]) {
    g_autoptr(GString) joined = g_string_new("");
    for (int i = 0; i < PLAN_MAX_WORDS; i++)
        if (words[i])
            g_string_append_len(joined, words[i], (gssize)strlen(words[i]) + 1);
    if (joined->len >= PLAN_WORDS_SIZE)
        return -ENOEXEC;

    if (pwrite(image, joined->str, joined->len, offset) < 0)
        return -errno;
    return 0;
}

/* A copy of the launcher that will execute these words. */
static int launcher_image(const char *const words[PLAN_MAX_WORDS], const char *name) {
    g_autofree char *path = places_helper("askfirst-launch");
    AUTO_FD int launcher = open(path, O_RDONLY | O_CLOEXEC);
    if (launcher < 0)
        return -errno;

    AUTO_FD int image = copy_to_memfd(launcher, name);
    if (image < 0)
        return image;

    off_t offset = find_plan_words(launcher);
    if (offset < 0)
        return (int)offset;

    int result = write_plan_words(image, offset, words);
    if (result < 0)
        return result;
    return fd_steal(&image);
}

/* A static program runs from a copy. Any other is opened by its interpreter or loader, which the launcher starts. */
static int unsealed_image(int fd, const Program *program, const char *name) {
    if (program->type == PROGRAM_STATIC)
        return copy_to_memfd(fd, name);

    if (program->type == PROGRAM_SCRIPT) {
        const char *words[PLAN_MAX_WORDS] = {program->interpreter, program->argument, name};
        return launcher_image(words, name);
    }

    if (program->type == PROGRAM_DYNAMIC) {
        const char *words[PLAN_MAX_WORDS] = {PLAN_LOAD, program->interpreter, name};
        return launcher_image(words, name);
    }
    return -ENOEXEC;
}

/* Takes a memfd, or passes a negative errno on. */
static int seal(int unsealed) {
    AUTO_FD int image = unsealed;
    if (image < 0)
        return image;

    if (fcntl(image, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0)
        return -errno;
    return fd_steal(&image);
}

int program_image(int fd, const Program *program, const char *name) {
    return seal(unsealed_image(fd, program, name));
}

/* The launcher's, and then the copy of the loader. */
int program_count_images(const Program *program) {
    return program->type == PROGRAM_DYNAMIC ? 2 : 1;
}

int program_command_launcher(void) {
    g_autofree char *path = places_helper("askfirst-command");
    AUTO_FD int launcher = open(path, O_RDONLY | O_CLOEXEC);
    if (launcher < 0)
        return -errno;
    return seal(copy_to_memfd(launcher, path));
}
