import { spawn, spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { tinyModel } from './gguf.ts'
import { closedUrl } from './providers.ts'

const { PATH } = process.env

// `--version` would also call on whichever server is running.
export const hasOllama =
  spawnSync('ollama', ['--help'], { stdio: 'ignore', env: { PATH, HOME: tmpdir() } }).status === 0

const plain = '{{ range .Messages }}{{ .Role }}:{{ .Content }}\n{{ end }}'
const withTools = `{{ range .Tools }}{{ .Function.Name }}\n{{ end }}${plain}`

/**
 * Starts a real `ollama serve` of its own. Its `model` accepts tools but never calls one: it writes
 * random letters until the output cap or the context stops it.
 *
 * `create(name, { words, once, tools, parser })` adds another and resolves to its `ollama/name`.
 * `words` and `once` are those of `tinyModel`; `parser` names one of Ollama's tool call parsers.
 */
export async function startOllama() {
  const home = await mkdtemp(join(tmpdir(), 'trials-ollama-'))
  const url = await closedUrl()
  const env = { PATH, HOME: home, OLLAMA_HOST: url, OLLAMA_NO_CLOUD: '1' }
  const server = spawn('ollama', ['serve'], { env, stdio: ['ignore', 'ignore', 'pipe'] })
  const exited = once(server, 'exit')
  let log = ''
  server.stderr.on('data', (chunk) => {
    log = (log + chunk).slice(-4000)
  })
  const stop = async () => {
    server.kill()
    await exited
    await rm(home, { recursive: true, force: true })
  }

  try {
    const deadline = Date.now() + 45_000
    while (!(await fetch(`${url}/api/version`).catch(() => undefined))?.ok) {
      if (server.exitCode !== null || Date.now() > deadline) throw new Error(`No server:\n${log}`)
      await sleep(50)
    }
    return {
      url,
      env: { OLLAMA_HOST: url },
      model: await create(url, 'tiny'),
      create: (name, options) => create(url, name, options),
      [Symbol.asyncDispose]: stop,
    }
  } catch (error) {
    await stop()
    throw error
  }
}

async function create(url, model, { tools = true, parser, ...options } = {}) {
  const weights = tinyModel(options)
  const template = tools ? withTools : plain
  const post = async (path, body) => {
    const response = await fetch(url + path, { method: 'POST', body })
    const text = await response.text()
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${text}`)
  }
  const digest = `sha256:${createHash('sha256').update(weights).digest('hex')}`
  await post(`/api/blobs/${digest}`, weights)
  const files = { 'model.gguf': digest }
  // More threads only get in each other's way on a model this small.
  const parameters = { num_thread: 1 }
  const body = { model, files, template, parser, parameters, stream: false }
  await post('/api/create', JSON.stringify(body))
  return `ollama/${model}`
}
