"""Lets pyiceberg read webhdfs://, for which it has no file system of its own."""

import getpass

from fsspec.implementations.webhdfs import WebHDFS
from pyarrow.fs import FSSpecHandler, PyFileSystem
from pyiceberg.io.pyarrow import PyArrowFileIO


class WebHdfs(PyArrowFileIO):
    @staticmethod
    def parse_location(location, properties=None):
        return PyArrowFileIO.parse_location(location.removeprefix("web"))

    def _initialize_fs(self, scheme, netloc=None):
        host, port = netloc.split(":")
        return PyFileSystem(FSSpecHandler(WebHDFS(host, int(port), user=getpass.getuser())))
