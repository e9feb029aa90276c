"""A plant's files, from their cells to an even time grid."""
