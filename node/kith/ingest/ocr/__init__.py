"""Optical character recognition (OCR): the last stage of indexing, which reads scanned pages and images of text."""
