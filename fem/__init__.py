"""The forward model: from a tank, a probe and a conductivity to voltages."""
