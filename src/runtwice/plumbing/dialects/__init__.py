"""Models of other engines' SQL, run on DuckDB, and the real engines that can stand beside them."""
