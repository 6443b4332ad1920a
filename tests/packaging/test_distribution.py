"""The ways of getting Faultline that wrap the others: a git URL, and an archive."""

import shutil

from projects import (
    LIBRARY_ONLY,
    assert_consumer_works,
    configure,
    copy_checkout,
    copy_project,
    succeed,
)


def test_fetch_content(tmp_path):
    origin = copy_checkout(tmp_path / "origin")
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "--initial-branch=main"], ["add", "."], ["commit", "-m", "Faultline"]):
        succeed(*git, *command, cwd=origin)
    project = copy_project("consumer", tmp_path)
    assert_consumer_works(project, "-DROUTE=fetch", f"-DFAULTLINE_URL={origin.as_uri()}")


def test_cpack_archive(tmp_path):
    build = configure(copy_checkout(tmp_path / "source"), *LIBRARY_ONLY)
    succeed("cpack", cwd=build)
    [archive] = build.glob("faultline-*.tar.gz")
    succeed("tar", "-xf", archive, cwd=tmp_path)
    shutil.rmtree(build.parent)
    [unpacked] = tmp_path.glob("faultline-*")
    project = copy_project("consumer", tmp_path)
    assert_consumer_works(project, "-DROUTE=package", f"-DCMAKE_PREFIX_PATH={unpacked}")
