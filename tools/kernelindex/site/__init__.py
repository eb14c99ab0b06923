"""The static site: plain files that work under any path prefix and load nothing from elsewhere."""

from kernelindex.site.build import Built, build_site

__all__ = ["Built", "build_site"]
