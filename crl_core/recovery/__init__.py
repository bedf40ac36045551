"""The steps from score differences to latents and their graph. Nothing here sees the truth."""
