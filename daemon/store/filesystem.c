#include "daemon/store/filesystem.h"

#include <sys/statfs.h>

/* Values of statfs.f_type. <linux/magic.h> lacks several of them. */
static const guint32 remote_types[] = {
    0x00006969, /* NFS */
    0x0000517b, /* SMB */
    0xfe534d42, /* SMB2 */
    0xff534d42, /* CIFS */
    0x5346414f, /* OpenAFS */
    0x6b414653, /* the kernel's AFS */
    0x73757245, /* Coda */
    0x00c36400, /* Ceph */
    0x01021997, /* 9P */
    0x786f4256, /* VirtualBox shared folders */
    0x0bd00bd0, /* Lustre */
    0x47504653, /* GPFS */
    0x19830326, /* BeeGFS */
    0x20030528, /* OrangeFS */
    0x01161970, /* GFS2 */
    0x7461636f, /* OCFS2 */
    0x65735546, /* FUSE, which does not say whether it serves sshfs, GlusterFS, virtiofs or something local */
};

bool filesystem_is_remote(const char *path) {
    struct statfs status;
    if (statfs(path, &status) < 0)
        return true;

    for (size_t i = 0; i < G_N_ELEMENTS(remote_types); i++)
        if (remote_types[i] == (guint32)status.f_type)
            return true;
    return false;
}
