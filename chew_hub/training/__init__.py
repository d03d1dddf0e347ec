"""Training recipes, folds and calibration. Import from its modules: most of them load Trainer."""
