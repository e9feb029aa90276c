"""The stated limits on input, and the values that options may take.

Nothing heavy is imported here, so that the command line can check its options at once.
"""

# Up to these sizes, a command ends in minutes and within a few gigabytes.
MAX_ELECTRODES = 64
MAX_CASES = 1_000_000
MAX_SUBSETS = 1_000_000  # in one search for electrodes
MAX_WINDOW = 1000  # frames
MAX_COLUMNS = 10_000
MAX_CELLS = 100_000_000  # of a table that is held whole

# The least and the most of each option. The most is far above a plant's needs: it catches slips.
SENSOR_LIMITS = {"rules": (1, 256), "max_delay": (0, 1000), "lab_delay": (1, 100_000)}
SENSOR_CHOICES = {
    "recipe": ["default", "paper"],
    "selector": ["hybrid", "correlation", "lasso", "mrmr", "mifs"],
    "learner": ["anfis", "mlp", "linear"],
    "cp_rule": ["falling", "nearest"],
}
