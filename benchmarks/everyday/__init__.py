"""Ten everyday tasks on a Vite app, with Pando's tools and with an agent's own."""
