/**
 * Cases that need only JMS 1.1. They use nothing newer, not even try-with-resources on a JMS object,
 * so that they compile against {@code javax.jms} once the imports are renamed.
 */
package karere.interop;
