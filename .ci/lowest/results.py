"""Checks what the campaigns left in the current folder, since a campaign ends well even when its runs crash."""

import json
import ssl
import subprocess
import tomllib
from pathlib import Path
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener

import pandas as pd


def check_runs() -> None:
    for folder in ("demo", "single", "fronts", "tuned"):
        runs = pd.read_csv(f"{folder}/runs.csv")
        assert set(runs.status) == {"ok"}, runs[runs.status != "ok"].iloc[0].to_string()
    tuned = json.loads(Path("tuned/report.json").read_text())
    assert tuned["average_ranks"] == {"bowl": 1, "bowl[default]": 2}, tuned["average_ranks"]


def check_figures() -> None:
    for folder in ("demo", "tuned"):
        for suffix in ("pdf", "png", "svg"):
            assert list(Path(folder, "figures").glob(f"*.{suffix}")), f"{folder} has no {suffix} figure"


def summary_of(table: str) -> pd.DataFrame:
    command = ["solverbench", "analyze", table, "--metric", "objective", "--minimize", "--json"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
    return pd.DataFrame(json.loads(printed)["summary"]).loc[["best", "median", "mean"]].astype(float)


def check_tables() -> None:
    """Text and Parquet hold every digit of a number. A workbook holds sixteen."""
    runs = pd.read_parquet("runs.parquet")
    runs[["algorithm", "instance", "objective"]].to_excel("runs.xlsx", index=False, engine="xlsxwriter")
    expected = summary_of("runs.parquet")
    pd.testing.assert_frame_equal(summary_of("single/runs.csv"), expected, check_exact=True)
    pd.testing.assert_frame_equal(summary_of("runs.xlsx"), expected, rtol=1e-14, atol=0)


def check_page() -> None:
    cluster = tomllib.loads(Path("lab/cluster.toml").read_text())
    trust = ssl.create_default_context(cafile="lab/tls/ca.crt")
    browser = build_opener(ProxyHandler({}), HTTPSHandler(context=trust))
    token = {"Authorization": f"Bearer {cluster['web_token']}"}
    expected = {
        "/": "tuned",
        "/campaigns/1": "bowl",
        "/campaigns/1/runs": "bowl",
        "/status.json": "tuned",
        "/metrics": "solverbench_",
    }
    for path, text in expected.items():
        with browser.open(Request(cluster["web_url"] + path, headers=token), timeout=60) as page:
            assert text in page.read().decode(), f"{path} does not show {text!r}"


if __name__ == "__main__":
    check_runs()
    check_figures()
    check_tables()
    check_page()
