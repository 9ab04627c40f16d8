import { cliContract } from '../support/cli-contract.ts'

cliContract('claudeCode', { version: '2.1.358', rules: 'CLAUDE.md' })
