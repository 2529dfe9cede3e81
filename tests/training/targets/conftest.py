import pytest
import torch


@pytest.fixture(scope="session")
def tiny_teachers(tmp_path_factory):
    """A folder for --networks, with the teachers' architectures, tiny and random."""
    import transformers

    folder = tmp_path_factory.mktemp("networks")
    vision = {"hidden_size": 16, "output_channels": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "mlp_dim": 16}
    config = transformers.SamConfig(
        vision_config=vision | {"image_size": 64, "window_size": 3, "global_attn_indexes": [1], "num_pos_feats": 16},
        prompt_encoder_config={"hidden_size": 32, "image_size": 64},
        mask_decoder_config={"hidden_size": 32, "mlp_dim": 16, "num_attention_heads": 2, "iou_head_hidden_dim": 16},
    )
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        sam = transformers.SamModel(config)
        for parameter in sam.parameters():
            parameter.normal_(std=0.3)
        sam.save_pretrained(folder / "sam-vit-base")
        config = transformers.Dinov2Config(hidden_size=384, num_hidden_layers=1, mlp_ratio=1, image_size=56)
        transformers.Dinov2Model(config).save_pretrained(folder / "dinov2-small")
    return folder
