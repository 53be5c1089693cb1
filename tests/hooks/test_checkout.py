import pytest

from memory_service.local.checkout import checkout_of, checkout_of_remote, project_of_remote
from memory_service.local.git import current_branch
from tests.support.hooks import git, repository


def current_project(folder):
    checkout = checkout_of(folder)
    return checkout.declared.get("declared", checkout.name)


@pytest.fixture(autouse=True)
def no_chosen_project(monkeypatch):
    monkeypatch.delenv("MEMORY_PROJECT", raising=False)


@pytest.mark.parametrize("remote", ["git@example.com:North/api.git", None])
def test_every_checkout_of_a_repository_is_one_project(tmp_path, remote):
    main = repository(tmp_path / "north/api", remote)
    (main / "src/deep").mkdir(parents=True)
    git(main, "worktree", "add", "-b", "Fix/Cart", tmp_path / "tree")
    git(main, "worktree", "add", "--detach", tmp_path / "detached")
    git(tmp_path, "clone", main, "copy")
    https = repository(tmp_path / "elsewhere", "https://user:token@example.com/north/api")
    folders = [main, main / "src/deep", tmp_path / "tree", tmp_path / "detached", tmp_path / "copy", https]
    assert {current_project(str(folder)) for folder in folders} == {"north/api"}
    assert [current_branch(str(folder)) for folder in folders[:4]] == ["main", "main", "Fix/Cart", None]


@pytest.mark.parametrize("remote", ["git@example.com:{}/api.git", None])
def test_repositories_that_share_a_last_name_are_two_projects(tmp_path, remote):
    folders = [repository(tmp_path / side / "api", remote and remote.format(side)) for side in ("north", "south")]
    assert [current_project(str(folder)) for folder in folders] == ["north/api", "south/api"]


@pytest.mark.parametrize(
    ("url", "project"),
    [
        ("ssh://git@example.com:2222/group/sub/api.git/", "group/sub/api"),
        ("work-alias:north/api", "north/api"),
        ("https://org@dev.example.com/org/My%20Team/_git/api", "org/my team/api"),
        ("git@ssh.dev.example.com:v3/org/My%20Team/api", "org/my team/api"),
    ],
)
def test_a_remote_is_named_by_its_path(url, project):
    assert project_of_remote(url) == project


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_setting_overrides_the_remote(tmp_path, monkeypatch, encoding):
    main = repository(tmp_path / "api", "git@example.com:north/api.git")
    (main / ".memory-project").write_text("# ours\r\n\r\n 支付 \r\n", encoding=encoding)
    assert current_project(str(main)) == "支付"
    git(main, "config", "memory.project", "mine")
    assert current_project(str(main)) == "mine"
    monkeypatch.setenv("MEMORY_PROJECT", "chosen")
    assert current_project(str(main)) == "chosen"


def test_a_linked_project_file_is_not_read(tmp_path):
    main = repository(tmp_path / "api", "git@example.com:north/api.git")
    (tmp_path / "private").write_text("not for the service")
    (main / ".memory-project").symlink_to(tmp_path / "private")
    assert current_project(str(main)) == "north/api"


async def test_the_command_line_captures_in_the_checkouts_project_and_branch(cli, api, tmp_path):
    folder = repository(tmp_path / "work", "git@example.com:north/api.git")
    for arguments in (["Locks are advisory."], ["--project", "blog", "Pages are static."]):
        assert (await cli("capture", "--kind", "durable_memory", *arguments, cwd=folder))[0] == 0
    stored = (await api.ok("GET", "/v1/recent"))["results"]
    assert [(one["project"], one["branch"]) for one in stored] == [("blog", None), ("north/api", "main")]


def test_every_way_to_reach_a_host_gives_one_mark(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/config").write_text("Host other\n HostName a.example\nHost job work\n  HostName = Git.example\n")
    hosts = "git@git.example:", "work:", "ssh://git@ssh.git.example:443/", "https://ana:token@GIT.example/"
    assert {checkout_of_remote(f"{host}north/api.git").marks[0] for host in hosts} == {"remote:git.example/north/api"}
