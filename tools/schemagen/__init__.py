"""Writes `schemas/`. Each file there stands alone, so the types they share are stated here once.

A schema may only widen within its `apiVersion`: a published record must stay valid.
"""
