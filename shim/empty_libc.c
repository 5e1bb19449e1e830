/* What the shim is linked with in place of a C library; see meson.build. It is not installed. */
typedef int Nothing; /* C wants a declaration in each file. */
