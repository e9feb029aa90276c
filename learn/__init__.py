"""The learners: those of the two papers here, and our additions in probe/ and sensor/."""
