import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.helpers import SALLY_STORY, run_mock_server
from tomdemo.errors import RefusalError


def test_non_loopback_host_requires_a_password(lab):
    from tomdemo.ui.server import serve

    with pytest.raises(RefusalError, match="TOMDEMO_PASSWORD"):
        serve(lab, 1, "0.0.0.0")


def test_other_files_hosts_and_origins_are_forbidden(shared_server, shared_lab, tmp_path):
    run = shared_lab.ask(SALLY_STORY)
    (tmp_path / "secret.txt").write_text("secret")
    with httpx.Client(base_url=shared_server.url, trust_env=False) as client:
        for path in (
            tmp_path / "secret.txt",
            shared_lab.home / "tomdemo.sqlite",
            "app.py",
            f"{shared_server.url}/config",
        ):
            assert client.get(f"/gradio_api/file={path}").status_code == 403
        assert client.get("/tomdemo/media/..%2Ftomdemo.sqlite").status_code == 404
        assert client.get("/", headers={"Host": "example.org"}).status_code == 403
        assert (
            client.post(f"/tomdemo/api/runs/{run.id}/delete", headers={"Origin": "http://example.org"}).status_code
            == 403
        )
        note_response = client.post(f"/tomdemo/api/runs/{run.id}/note", json={"text": "x" * 10_001})
        assert "at most 10,000 characters" in note_response.json()["refusal"]
        with ThreadPoolExecutor(20) as executor:
            responses = list(executor.map(client.get, [f"/tomdemo/api/runs/{run.id}"] * 20))
    assert {response.json()["answer"] for response in responses} == {"a"}


def test_form_reads_no_file_outside_the_upload_directory(shared_server, tmp_path):
    (tmp_path / "story.txt").write_text(SALLY_STORY)
    with httpx.Client(base_url=shared_server.url, trust_env=False) as client:
        config = client.get("/config").json()
        file_id = next(entry["id"] for entry in config["components"] if entry["props"].get("elem_id") == "story-file")
        listener_id = next(entry["id"] for entry in config["dependencies"] if [file_id, "upload"] in entry["targets"])

        def submit_file(path):
            data = [{"path": str(path), "meta": {"_type": "gradio.FileData"}}]
            return client.post("/gradio_api/run/predict", json={"data": data, "fn_index": listener_id}).text

        [uploaded_path] = client.post("/gradio_api/upload", files={"files": ("story.txt", SALLY_STORY)}).json()
        assert "marble" in submit_file(uploaded_path)
        assert "marble" not in submit_file(tmp_path / "story.txt")


def test_password_is_required_for_pages_and_media(monkeypatch, lab, request):
    monkeypatch.setenv("TOMDEMO_PASSWORD", "pässword 1")
    url = request.getfixturevalue("server").url
    (lab.media / "clip.mp4").write_text("video")
    for path in ("/", "/config", "/tomdemo/media/clip.mp4", "/tomdemo/api/library"):
        logins = (None, ("me", "wrong"), ("me", "pässword 1"))
        assert [httpx.get(url + path, auth=login, trust_env=False).status_code for login in logins] == [401, 401, 200]


def test_url_given_as_a_file_is_not_fetched(monkeypatch, tmp_path):
    import gradio as gr

    from tomdemo.ui.access_control import disable_url_downloads

    monkeypatch.setattr(gr.processing_utils, "async_ssrf_protected_get", None)
    disable_url_downloads()
    with run_mock_server(lambda body: {}) as url, pytest.raises(gr.Error, match="does not fetch URLs"):
        asyncio.run(gr.Textbox().async_move_resource_to_block_cache(f"{url}/clip.mp4"))
