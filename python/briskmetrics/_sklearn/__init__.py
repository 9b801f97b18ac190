"""What scikit-learn needs of us."""
