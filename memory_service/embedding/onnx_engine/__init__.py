"""The onnxruntime engine: BERT and XLM-R encoders, built from their weights and quantised, without torch."""
