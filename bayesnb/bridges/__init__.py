"""Ways into other libraries and the saved file. Each is imported only when it is used."""
