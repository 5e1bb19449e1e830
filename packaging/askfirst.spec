# UNTESTED: written for Fedora, and never built there.
# git archive --prefix askfirst-0.2.0/ -o ~/rpmbuild/SOURCES/askfirst-0.2.0.tar.gz HEAD
# rpmbuild -ba packaging/askfirst.spec

Name:           askfirst
Version:        0.2.0
Release:        1%{?dist}
Summary:        Permission manager for AI coding agents
License:        MIT
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  gcc
BuildRequires:  glibc-static
BuildRequires:  meson >= 1.0
BuildRequires:  pkgconfig(gio-unix-2.0) >= 2.74
BuildRequires:  pkgconfig(gtk4) >= 4.8
BuildRequires:  pkgconfig(gnutls) >= 3.7
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libadwaita-1) >= 1.2
BuildRequires:  pkgconfig(libnotify)
BuildRequires:  pkgconfig(libpsl)
BuildRequires:  pkgconfig(libseccomp) >= 2.5
BuildRequires:  pkgconfig(libsecret-1)
BuildRequires:  pkgconfig(libsodium)
BuildRequires:  pkgconfig(sqlite3) >= 3.35
BuildRequires:  systemd-rpm-macros
Requires:       diffutils
Requires:       hicolor-icon-theme
Recommends:     ca-certificates
Recommends:     git-core
Suggests:       desktop-notification-daemon
Suggests:       gh
Suggests:       gnome-keyring
Suggests:       gnupg2
Suggests:       openssh-clients
Suggests:       systemd
Suggests:       xdg-utils

%global __provides_exclude_from ^%{_libexecdir}/askfirst/

%description
askfirst runs an AI coding agent, or any command, with access to its project
and little else. When the program reaches for more, its system call pauses,
the user gets a prompt, and the same call then succeeds or fails.

%prep
%autosetup

%build
%meson -Dgtk=enabled -Dwerror=false
%meson_build

%install
%meson_install

%check
%meson_test

%files
%license LICENSE
%{_bindir}/askfirst
%{_libexecdir}/askfirst/
%{_userunitdir}/askfirstd.service
%{_datadir}/askfirst/
%{_datadir}/applications/org.askfirst.Settings.desktop
%{_datadir}/bash-completion/completions/askfirst
%{_datadir}/dbus-1/*/org.askfirst.Manager1.*
%{_datadir}/fish/vendor_completions.d/askfirst.fish
%{_datadir}/icons/hicolor/scalable/apps/org.askfirst.Settings.svg
%{_datadir}/metainfo/org.askfirst.Settings.metainfo.xml
%{_datadir}/zsh/site-functions/_askfirst
%{_docdir}/askfirst/
%{_mandir}/man[15]/askfirst*

%changelog
* Thu Dec 31 2026 The askfirst authors <askfirst@example.org> - 0.2.0-1
- Lend tokens and keys to a run without giving them to it, and mask secret files
- Keep an agent's login from its commands, and tell the model about denials
- Add checkpoints, rewind, resource limits, log encryption and askfirst wrap
- Grants, the log, trust and undo data are kept, and converted so that 0.1.0
  can no longer read them. See Upgrading in docs/install.md

* Fri Dec 25 2026 The askfirst authors <askfirst@example.org> - 0.1.0-1
- First release
