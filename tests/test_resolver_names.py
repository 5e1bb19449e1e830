"""The shim opens a file whose name ends in resolv.conf a second time, in the broker. No program may notice."""


def test_other_files_with_such_a_name_open_as_they_do_unconfined(world):
    source = """if True:
        import os, tempfile, threading
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)

            def show(name, flags, mode=0o600):
                fd = os.open(name, flags, mode)
                print(os.read(fd, 99))
                os.close(fd)

            def feed(name):
                with open(name, "w") as file:
                    file.write("own text")

            show("new-resolv.conf", os.O_RDONLY | os.O_CREAT | os.O_EXCL)
            show("unreadable-resolv.conf", os.O_RDONLY | os.O_CREAT, 0)
            feed("resolv.conf")
            show("resolv.conf", os.O_RDONLY)
            os.mkfifo("fifo-resolv.conf")
            threading.Thread(target=feed, args=["fifo-resolv.conf"]).start()
            show("fifo-resolv.conf", os.O_RDONLY)"""
    assert world.python(source) == world.spawn("python3", "-c", source).finish().out
