"""The mathematics of the manifold: tangents, patches, charts and landmarks."""
