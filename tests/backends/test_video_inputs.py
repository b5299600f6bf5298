import torch

from tomdemo.backends import video_inputs
from tomdemo.backends.video_model import VideoModel
from tomdemo.progress import ignore_progress


def test_frame_cache_smaller_than_video_returns_all_features(tiny_backbone, monkeypatch):
    monkeypatch.setattr(video_inputs, "MAX_CACHED_FRAME_COUNT", 2)
    model = VideoModel.load(tiny_backbone)
    frames = torch.randint(256, (3, 3, 32, 32), dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
    inputs = model.input_encoder.build_inputs(model.split_chat_template(with_video=True)[0], frames, [0.0, 1.0, 2.0])

    def encode_frames(progress):
        return model.input_encoder.encode_frames(inputs, progress)["mm_encoder_outputs"]["image"].pooler_output

    expected = encode_frames(ignore_progress)
    messages = []
    torch.testing.assert_close(encode_frames(lambda message, fraction: messages.append(message)), expected)
    assert (len(expected), messages) == (3, ["Encoding frame 1 of 1"])
