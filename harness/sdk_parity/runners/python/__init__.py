"""The runner for Python SDKs. It needs Python 3.10 and the standard library; respx makes it faster."""
