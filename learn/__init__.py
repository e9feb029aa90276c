"""The learners: scaling, PCA, networks and their training, and the Bayesian estimator."""
