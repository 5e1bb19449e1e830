#include "undo/git_index.h"

#include "base/tree.h"
#include "policy/rules/git.h"

#include <fcntl.h>
#include <string.h>

/* The layout is that of gitformat-index(5). */
enum {
    HEADER_SIZE = 12,
    VERSION_OFFSET = 4,
    COUNT_OFFSET = 8,
    MODE_OFFSET = 24,
    OBJECT_OFFSET = 40,
    FLAGS_SIZE = 2,
    FLAG_EXTENDED = 0x40, /* in the first byte of the flags */
    NUMBER_CONTINUES = 0x80,
    ENTRY_ALIGNMENT = 8,
    EXTENSION_HEADER_SIZE = 8,
    SHA1_SIZE = 20,
    SHA256_SIZE = 32,
    COMPRESSED_VERSION = 4,
    MAX_INDEX_SIZE = 64 << 20,
};

typedef struct {
    const guint8 *bytes;
    size_t end; /* where the checksum starts */
    size_t position;
    size_t hash_size;
    guint32 version;
} Index;

static guint32 read_number(const guint8 *bytes) {
    guint32 number;
    memcpy(&number, bytes, sizeof number);
    return GUINT32_FROM_BE(number);
}

/* Adds all of an entry but its cached stat data to the checksum. */
static bool take_entry(Index *index, GChecksum *checksum) {
    const guint8 *entry = index->bytes + index->position;
    size_t left = index->end - index->position;
    size_t name = OBJECT_OFFSET + index->hash_size + FLAGS_SIZE;
    if (name >= left)
        return false;
    if (entry[name - FLAGS_SIZE] & FLAG_EXTENDED)
        name += FLAGS_SIZE;

    /* In version 4 a name starts with a number, which says how much of the name before it is dropped. */
    if (index->version == COMPRESSED_VERSION) {
        while (name < left && (entry[name] & NUMBER_CONTINUES))
            name++;
        name++;
    }
    if (name >= left)
        return false;

    const guint8 *nul = memchr(entry + name, '\0', left - name);
    if (!nul)
        return false;

    size_t size = nul + 1 - entry;
    g_checksum_update(checksum, entry + MODE_OFFSET, sizeof(guint32));
    g_checksum_update(checksum, entry + OBJECT_OFFSET, (gssize)(size - OBJECT_OFFSET));

    if (index->version != COMPRESSED_VERSION)
        size = (size + ENTRY_ALIGNMENT - 1) / ENTRY_ALIGNMENT * ENTRY_ALIGNMENT;
    index->position += size;
    return size <= left;
}

/* An extension whose name starts with a capital is only a cache. Any other says something about the entries. */
static bool take_extension(Index *index, GChecksum *checksum) {
    const guint8 *extension = index->bytes + index->position;
    size_t left = index->end - index->position;
    if (left < EXTENSION_HEADER_SIZE)
        return false;

    size_t size = EXTENSION_HEADER_SIZE + (size_t)read_number(extension + sizeof(guint32));
    if (size > left)
        return false;

    if (!g_ascii_isupper(extension[0]))
        g_checksum_update(checksum, extension, (gssize)size);
    index->position += size;
    return true;
}

static guint64 digest_with_hash_size(const guint8 *bytes, size_t size, size_t hash_size) {
    if (size < HEADER_SIZE + hash_size || memcmp(bytes, "DIRC", VERSION_OFFSET) != 0)
        return 0;

    Index index = {bytes, size - hash_size, HEADER_SIZE, hash_size, read_number(bytes + VERSION_OFFSET)};
    if (index.version < 2 || index.version > COMPRESSED_VERSION)
        return 0;

    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint32 left = read_number(bytes + COUNT_OFFSET); left > 0; left--)
        if (!take_entry(&index, checksum))
            return 0;

    while (index.position < index.end)
        if (!take_extension(&index, checksum))
            return 0;

    guint64 digest[SHA256_SIZE / sizeof(guint64)];
    g_checksum_get_digest(checksum, (guint8 *)digest, &(gsize){sizeof digest});
    return digest[0];
}

/* An index does not say which hash its repository uses, but only the right size leads to its very end. */
guint64 git_index_digest(const guint8 *bytes, size_t size) {
    guint64 digest = digest_with_hash_size(bytes, size, SHA1_SIZE);
    if (digest)
        return digest;

    return digest_with_hash_size(bytes, size, SHA256_SIZE);
}

guint64 git_index_staged(const char *path, int directory, const char *name) {
    g_autofree char *git_dir = git_dir_containing(path);
    if (!git_dir || git_dir_part(git_dir, path) != GIT_PART_INDEX)
        return 0;

    g_autoptr(GBytes) index = tree_read_file(directory, name, O_NOFOLLOW, MAX_INDEX_SIZE);
    if (!index)
        return 0;

    return git_index_digest(g_bytes_get_data(index, NULL), g_bytes_get_size(index));
}
