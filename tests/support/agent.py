"""An agent on a real MCP client."""


class Agent:
    def __init__(self, client):
        self.client, self.notices = client, []

    async def call(self, tool, /, **arguments):
        result = (await self.client.call_tool(tool, arguments)).structured_content
        self.notices += result.get("notices", ())
        return result

    async def run(self, command, exit_code=0):
        job = await self.call("shell", action="start", command=command)
        while job["state"] == "running":
            job = await self.call("shell", action="status", jobId=job["jobId"], waitMs=30_000)
        streams = [
            await self.call("shell", action="read", jobId=job["jobId"], stream=name) for name in ("stdout", "stderr")
        ]
        assert job["exitCode"] == exit_code, "".join(each["text"] for each in streams)
        return streams[0]["text"]
