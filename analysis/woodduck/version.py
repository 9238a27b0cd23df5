"""The release, and the format of the runs that it stores."""

VERSION = "0.2.0"
FORMAT = 2
