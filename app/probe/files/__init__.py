"""The probe's own files: probe files, meshes, frames, models and checkpoints."""
