import { cliContract } from '../support/cli-contract.ts'

cliContract('codex', { version: '0.177.3', rules: 'AGENTS.md' })
