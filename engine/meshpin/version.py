"""The release, recorded with every proposal and accepted pose."""

VERSION = "0.1.0"
