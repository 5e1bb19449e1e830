#include "protocol/wording/known.h"

#include <fnmatch.h>

#define FULL_CONTROL "This amounts to full control of your account: "
#define CONTAINERS FULL_CONTROL "a container can mount any of your files."
#define KEYS "It can sign and log in with your keys, though it cannot read them."
#define MICROPHONE "It can record from your microphone."
#define COMMANDS FULL_CONTROL "it can start programs that are not confined."

static const Known all[] = {
    {KIND_SOCKET, "*/docker*.sock", "use Docker", CONTAINERS},
    {KIND_SOCKET, "*/containerd*.sock", "use containerd", CONTAINERS},
    {KIND_SOCKET, "*/podman*.sock", "use Podman", CONTAINERS},
    {KIND_SOCKET, "*/libvirt/*", "use libvirt", FULL_CONTROL "a virtual machine can mount any of your files."},
    {KIND_SOCKET, "*/ssh-*/agent.*", "use your ssh-agent", KEYS},
    {KIND_SOCKET, "*ssh*agent*", "use your ssh-agent", KEYS},
    {KIND_SOCKET, "*/keyring/ssh", "use your ssh-agent", KEYS},
    {KIND_SOCKET, "*/gcr/ssh", "use your ssh-agent", KEYS},
    {KIND_SOCKET, "*/S.gpg-agent*", "use your gpg-agent", KEYS},
    {KIND_SOCKET, "*/.X11-unix/*", "use the X11 display", FULL_CONTROL "it can see and type into every window."},
    {KIND_SOCKET, "*/wayland-*", "use the Wayland display", "It can open windows and read the clipboard."},
    {KIND_SOCKET, "*/pipewire-*", "use PipeWire", MICROPHONE},
    {KIND_SOCKET, "*/pulse/native", "use PulseAudio", MICROPHONE},
    {KIND_SOCKET, "*/.s.PGSQL.*", "use PostgreSQL", "The database may accept it as you, with no password."},
    {KIND_SOCKET, "*/tmux-*/*", "use your tmux server", COMMANDS},
    {KIND_SOCKET, "*/sway-ipc.*", "control your window manager", COMMANDS},
    {KIND_SOCKET, "*/vscode-ipc-*", "control your editor", COMMANDS},
    {KIND_SOCKET, "*/at-spi/*", "use the accessibility bus", FULL_CONTROL "it can press any window's buttons."},
    {KIND_DEVICE, "gpu", "use the GPU", NULL},
    {KIND_DEVICE, "camera", "use the camera", NULL},
    {KIND_DEVICE, "microphone", "use the microphone and speakers", NULL},
    {KIND_DEVICE, "usb", "use USB devices", "This includes security keys."},
    {KIND_DEVICE, "serial", "use serial ports", NULL},
    {KIND_DEVICE, "kvm", "run virtual machines with KVM", NULL},
    {KIND_DEVICE, "char:13:*", "use an input device", "It can see what you type."},
    {KIND_DEVICE, "char:10:223", "type and click as you", COMMANDS},
    {KIND_DEVICE, "block:*", "use a whole disk", FULL_CONTROL "it can change any file on that disk."},
    {KIND_LISTEN, "0", "accept connections from the network, on ports that the system picks", NULL},
    {KIND_LISTEN, "*", NULL, "Other machines will be able to reach it."},
};

const Known *known_find(Kind kind, const char *target) {
    bool is_agent = kind == KIND_SOCKET && g_strcmp0(target, g_getenv("SSH_AUTH_SOCK")) == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i].kind == kind && fnmatch(all[i].pattern, is_agent ? "ssh-agent" : target, 0) == 0)
            return &all[i];
    return NULL;
}
