from skillbench.sandbox.scratch import lay_out, produced, removed, temporary_folder

FILES = dict.fromkeys(("same.txt", "data/changed.txt", "gone.txt"), b"one")


def test_only_new_and_changed_files_count_as_produced(folder):
    lay_out(folder, FILES)
    lay_out(folder, dict.fromkeys(("z.md", "data/changed.txt", ".git/HEAD"), b"two"))
    (folder / "gone.txt").unlink()
    assert list(produced(folder, FILES)) == ["data/changed.txt", "z.md"]
    assert removed(folder, FILES) == ["gone.txt"]


async def test_links_and_fifos_are_never_produced(run, folder, tmp_path):
    (tmp_path / "secret").write_text("marker")
    lay_out(folder, FILES)
    await run(f"mkfifo pipe; ln -s {tmp_path} up; ln -sf {tmp_path}/secret gone.txt")
    assert produced(folder, FILES) == {}
    assert removed(folder, FILES) == ["gone.txt"]


async def test_a_locked_file_or_one_with_an_odd_name_can_be_kept(run, folder):
    await run(r"mkdir d; echo a > d/a; chmod 000 d/a d; touch $'\xff' '..\b'")
    made = produced(folder, {})
    assert list(made) == ["%xff", "..%b", "d/a"]
    assert made["d/a"].read_text() == "a\n"


def test_a_temporary_folder_goes_even_if_it_is_locked():
    with temporary_folder() as folder:
        lay_out(folder, {"a/b/c": b""})
        for path in (folder / "a/b", folder / "a", folder):
            path.chmod(0)
    assert not folder.parent.exists()


async def test_a_folder_too_deep_for_a_path_is_removed_and_its_links_are_not_followed(sandbox, tmp_path):
    (tmp_path / "kept").write_text("marker")
    nest = "import os\nfor _ in range(1200): os.mkdir('deep'); os.chdir('deep')"
    with temporary_folder() as folder:
        (folder / "up").symlink_to(tmp_path)
        assert (await sandbox.run(f'python3 -c "{nest}"', folder, skill=None)).stopped == "disk"
    assert not folder.parent.exists()
    assert (tmp_path / "kept").exists()
