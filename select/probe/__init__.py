"""The default criterion of electrode selection, and the choice of injections."""
