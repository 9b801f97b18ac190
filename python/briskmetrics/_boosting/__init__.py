"""What the callbacks for LightGBM and XGBoost are made of."""
