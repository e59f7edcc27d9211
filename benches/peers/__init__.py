"""specreg side by side with scikit-learn, himalaya, NumPy and pandas."""
