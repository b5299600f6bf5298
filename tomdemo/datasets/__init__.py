"""One reader per file format: cases, benchmarks, subtitles and ratings."""
