"""The website. A view signs a person in, calls an operation through the executor, and renders its reply."""
