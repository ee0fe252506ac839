import subprocess
import sys
import traceback
from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import make_url

from solverbench.errors import InputError
from solverbench.settings.cluster_file import Cluster

DATABASE = 'database_url = "postgresql://lab:hunter2@db.invalid/bench"\n'
BROKER = 'broker_url = "redis://:sw0rdfish@queue.invalid:6379/3"\n'


def load(folder, text):
    (folder / "cluster.toml").write_text(text)
    return Cluster.load(folder / "cluster.toml")


def test_a_lab_writes_two_lines(tmp_path):
    cluster = load(tmp_path, "\ufeff" + (DATABASE + BROKER).replace("\n", "\r\n"))
    assert cluster.database_url == "postgresql+psycopg://lab:hunter2@db.invalid/bench"
    assert (cluster.lease, cluster.max_attempts, cluster.queue_grace) == (30, 3, 10)
    assert cluster.broker_ssl() is None
    assert "sslmode" not in cluster.connect_args()


def test_a_written_file_is_private_and_reads_back(tmp_path):
    cluster = load(tmp_path, DATABASE + BROKER + 'lease = 2.5\nweb_token = "t0ken"\nweb_url = "https://a:1"')
    cluster.write(tmp_path / "cluster.toml")
    assert Cluster.load(tmp_path / "cluster.toml") == cluster
    assert [(path.name, path.stat().st_mode & 0o777) for path in tmp_path.iterdir()] == [
        ("cluster.toml", 0o600)
    ]


def test_secrets_are_hidden(tmp_path):
    database = 'database_url = "postgres://lab:p%40ss@db.invalid/x?sslpassword=k3y"\n'
    cluster = load(tmp_path, database + BROKER + 'web_token = "t0ken"')
    assert cluster.redact("p@ss p%40ss k3y sw0rdfish t0ken lab") == "*** *** *** *** *** lab"
    assert "db.invalid" in repr(cluster)
    assert not any(secret in f"{cluster} {cluster!r}" for secret in ("p%40ss", "k3y", "sw0rdfish", "t0ken"))


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cf"]), min_size=1).filter(str.strip))
def test_any_password_can_come_from_a_file_or_a_variable(tmp_path_factory, password):
    folder = tmp_path_factory.mktemp("secret")
    (folder / "secret").write_text(password + "\n")
    text = 'database_url = "postgresql://lab@[::1]:5/x"\ndatabase_password = { file = "secret" }\n'
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUEUE", password)
        cluster = load(folder, text + 'broker_url = "redis://q.invalid"\nbroker_password = { env = "QUEUE" }')
    url = make_url(cluster.database_url)
    assert (url.username, url.password, url.host, url.port) == ("lab", password.strip(), "::1", 5)
    assert unquote(urlsplit(cluster.broker_url).password) == password.strip()


def test_the_urls_own_options_win(tmp_path):
    cluster = load(tmp_path, DATABASE.replace("/bench", "/bench?connect_timeout=60") + BROKER)
    assert "connect_timeout" not in cluster.connect_args()
    assert cluster.connect_args()["tcp_user_timeout"] == 10_000


def test_redis_over_tls_is_always_verified(tmp_path):
    options = load(tmp_path, DATABASE + BROKER.replace("redis:", "rediss:")).broker_ssl()
    assert (options["ssl_cert_reqs"].name, options["ssl_check_hostname"]) == ("CERT_REQUIRED", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DATABASE, "broker_url is missing"),
        (
            DATABASE + BROKER.replace("broker_url", "brokr_url"),
            "brokr_url: unknown key; did you mean broker_url",
        ),
        (DATABASE.replace('"', "") + BROKER, r"not valid TOML.*line 1"),
        (DATABASE.replace("postgresql", "mysql") + BROKER, "database_url: must start with postgresql://"),
        (DATABASE.replace("hunter2", "hunter2/x") + BROKER, "database_url: the host or port"),
        (DATABASE.replace("hunter2", "hunter2@x") + BROKER, "goes in database_password"),
        (DATABASE.replace("hunter2", "12#hunter2") + BROKER, "goes in database_password"),
        (DATABASE.replace("@db.invalid", "") + BROKER, "database_url: the host or port"),
        (DATABASE + BROKER.replace("/3", "/queue"), "broker_url: must end with the number"),
        (DATABASE + BROKER + 'database_password = "hunter2"', "holds a password, and so does"),
        (DATABASE + BROKER + "lease = 0", "lease: write seconds above 0"),
        (DATABASE + BROKER + "lease = nan", "lease: write seconds above 0"),
        (DATABASE + BROKER + 'queue_grace = "hunter2"', "queue_grace: write seconds"),
        (DATABASE + BROKER + "max_attempts = true", "max_attempts: write a whole number"),
        (DATABASE + BROKER + 'web_token = ""', "web_token: is empty"),
        (DATABASE + BROKER + 'web_token = ["hunter2"]', "web_token: write text in quotes"),
        (DATABASE + BROKER + 'web_token = { env = "NOT_SET_HERE" }', "NOT_SET_HERE is not set"),
        (DATABASE + BROKER + 'web_token = { file = "absent" }', "web_token: absent: cannot be read"),
        (DATABASE + BROKER + 'ca_certificate = "ca.pem"', "ca_certificate: not a PEM certificate"),
        pytest.param(DATABASE + BROKER + "#" * 1_000_000, "larger than 1 MB", id="huge"),
    ],
)
def test_a_wrong_file_gives_the_place_and_no_secret(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as caught:
        load(tmp_path, text)
    shown = "".join(traceback.format_exception(caught.value))
    assert str(caught.value).startswith(str(tmp_path / "cluster.toml"))
    assert "hunter2" not in shown and "sw0rdfish" not in shown


def test_a_missing_or_binary_file(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        Cluster.load(tmp_path / "absent.toml")
    (tmp_path / "wide.toml").write_text(DATABASE + BROKER, "utf-16")
    with pytest.raises(InputError, match="save it as UTF-8"):
        Cluster.load(tmp_path / "wide.toml")


def test_importing_it_loads_no_client():
    code = "import sys, solverbench.settings.cluster_file; print({'redis', 'psycopg', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
