import os

from evolve.system.files import save


def test_saving_to_a_pipe_writes_into_it_and_leaves_it_in_place(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        save(pipe, "text")
        assert reader.read() == b"text" and pipe.is_fifo()


def test_saving_to_a_link_changes_its_target(tmp_path):
    (link := tmp_path / "link").symlink_to("target")
    save(link, "text")
    assert link.is_symlink() and (tmp_path / "target").read_text() == "text"
