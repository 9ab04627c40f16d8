const INSTALLED = /(^|\/)(node_modules|site-packages|\.git)(\/|$)/
const IN_PACKAGES = /(^|\/)(node_modules|site-packages)\//

/** Whether a path is a package manager's or git's, so that no name in it is the project's own. */
export const isInstalled = (path: string) => INSTALLED.test(path)

export const isInPackages = (path: string) => IN_PACKAGES.test(path)
