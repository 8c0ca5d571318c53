"""From pixels to lines of text in reading order, with the PP-OCR models. It knows nothing of files or stores."""
