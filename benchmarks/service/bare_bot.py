"""The baseline: a Bolt bot that only calls the model."""

import asyncio
import os

from openai import AsyncOpenAI
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient


async def serve(recall=None):
    model = AsyncOpenAI()
    app = AsyncApp(client=AsyncWebClient(os.environ.pop("SLACK_BOT_TOKEN"), base_url=os.environ["BOB_SLACK_API_URL"]))

    @app.event("app_mention")
    async def answer(event, say):
        question = event["text"].partition(" ")[2]
        notes = await asyncio.to_thread(recall, question) if recall else []
        messages = [{"role": "system", "content": "\n".join(["Be helpful.", *notes])}]
        messages.append({"role": "user", "content": question})
        completion = await model.chat.completions.create(model="instant", messages=messages)
        await say(completion.choices[0].message.content, thread_ts=event["ts"])

    @app.event("message")
    async def ignore():
        pass

    await AsyncSocketModeHandler(app, os.environ["SLACK_APP_TOKEN"]).connect_async()
    print("The bot is running.", flush=True)
    await asyncio.Future()


if __name__ == "__main__":
    asyncio.run(serve())
